"""One experiment a file. `coopjax train --config NAME` runs `NAME.py`."""
