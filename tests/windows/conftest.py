import sys

# Windows runs the scenarios itself. Elsewhere test_under_wine.py runs them.
collect_ignore = ["test_under_wine.py"] if sys.platform == "win32" else ["native"]
