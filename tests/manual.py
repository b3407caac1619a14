"""The manual's examples, for the tests that run them."""

import os
import re
import sys
from pathlib import Path
from textwrap import dedent

from testkit.data import ROOT

PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # which has `offball`


def examples(page):
    """Each fenced block's language and text."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", (ROOT / page).read_text(), re.S | re.M)
    return [(language, dedent(block)) for language, block in found]
