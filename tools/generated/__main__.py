"""`make monitoring`"""

from pathlib import Path

from federator.system.files import replace_file
from tools.generated.checkout import generated

for name, text in generated().items():
    if replace_file(Path(__file__).resolve().parents[2] / name, text.encode(), 0o644):
        print(f"Wrote {name}")
