"""Measures of the models' accuracy, which the tests and the validation share."""
