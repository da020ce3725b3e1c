"""The built-in models. Outside this folder, only `BuiltInLearner` drives them."""
