"""The XXH64 checksum with seed 0, on a whole message at once."""

P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
P4, P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
WORD = 2**64


def rotate(word, bits):
    high, low = divmod(word % WORD << bits, WORD)
    return high | low


def mix(lane, word):
    return rotate(lane + word * P2, 31) * P1 % WORD


def xxh64(message):
    def read(start, size):
        return int.from_bytes(message[start : start + size], "little")

    done = len(message) // 32 * 32
    total = P5
    if done:
        lanes = [P1 + P2, P2, 0, -P1]
        for k in range(done // 8):
            lanes[k % 4] = mix(lanes[k % 4], read(8 * k, 8))
        total = sum(map(rotate, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            total = (total ^ mix(0, lane)) * P1 + P4
    total += len(message)

    while len(message) - done >= 8:
        total = rotate(total ^ mix(0, read(done, 8)), 27) * P1 + P4
        done += 8
    if len(message) - done >= 4:
        total = rotate(total ^ read(done, 4) * P1, 23) * P2 + P3
        done += 4
    for byte in message[done:]:
        total = rotate(total ^ byte * P5, 11) * P1

    total %= WORD
    total = (total ^ total >> 33) * P2 % WORD
    total = (total ^ total >> 29) * P3 % WORD
    return total ^ total >> 32
