"""The parts that every method is a recipe over; docs/architecture.md describes them."""
