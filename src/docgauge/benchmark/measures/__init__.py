"""The arithmetic under the tasks: arrays in, arrays out."""
