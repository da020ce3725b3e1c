"""Users' arrays, frames and labels, in the forms that the engine takes."""
