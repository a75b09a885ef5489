"""run.py [UNITTEST ARGUMENT...]: tests the trace report of $HETRA_TEST_COMMAND in Chromium."""
import importlib.util
import pathlib
import shutil
import sys
import unittest

SKIPPED = 77

if not (importlib.util.find_spec("selenium") and shutil.which("chromedriver")):
    print("This needs Chromium, its driver and Selenium.")
    sys.exit(SKIPPED)

folder = str(pathlib.Path(__file__).parent)
unittest.main(module=None, argv=["run.py", "discover", "-s", folder, "-p", "*_test.py",
                                 *sys.argv[1:]])
