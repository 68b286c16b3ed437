"""The Python side of Carbide: the worker that runs users' functions, and the launcher of `carbide submit`.

It runs in the user's interpreter, so it keeps to Python 3.10, the oldest that PySpark 4 supports.
"""
