import sys

# Windows runs the scenarios itself. Elsewhere test_under_wine.py runs them.
ON_POSIX = ["test_powershell.py", "test_under_wine.py"]
collect_ignore = ON_POSIX if sys.platform == "win32" else ["native"]
