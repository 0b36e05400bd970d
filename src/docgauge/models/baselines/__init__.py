"""The models that every comparison needs beside it."""
