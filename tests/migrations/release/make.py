"""Make this folder's fixtures again: `python tests/migrations/release/make.py`.

It takes the released commit from git and runs `record.py` on that code. It needs Postgres and
Redis. The fixtures only need making again when `record.py` is given more to store or to ask.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "0a3737c"
VERSION = "0.1.0"
HERE = Path(__file__).resolve().parent


def main():
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=HERE.parents[2])
    with TemporaryDirectory() as tree:
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
        # The code reads its version from the first metadata on the path.
        metadata = Path(tree, f"offball-{VERSION}.dist-info", "METADATA")
        metadata.parent.mkdir()
        metadata.write_text(f"Metadata-Version: 2.1\nName: offball\nVersion: {VERSION}\n")
        environment = os.environ | {"PYTHONPATH": tree}
        subprocess.run([sys.executable, HERE / "record.py"], cwd=tree, env=environment, check=True)


if __name__ == "__main__":
    main()
