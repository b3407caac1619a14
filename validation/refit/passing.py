"""Refits the defaults of `pass` to A-League (SkillCorner, MIT) and Köln (DFL, CC BY 4.0) passes.

python -m validation.refit.passing FOLDER

The folder holds aleague-scenes/ and koeln-bayern-20min/.
"""

import sys
from pathlib import Path

from testkit.accuracy.pass_defaults import FITTED, SOCCER, refit, shared_passes

if __name__ == "__main__":
    fitted = refit(shared_passes(Path(sys.argv[1])))
    print("fitted ", fitted.model_dump_json(include=set(FITTED)))
    print("shipped", SOCCER.params.model_dump_json(include=set(FITTED)))
