cmake_minimum_required(VERSION 3.22)
project(embed_leaveout LANGUAGES CXX)

find_package(leaveout REQUIRED)
add_executable(intervals intervals.cpp)
target_link_libraries(intervals PRIVATE leaveout::leaveout)
add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE leaveout::leaveout)
