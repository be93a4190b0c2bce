"""Run by `callbox models build`, which passes its order as JSON."""

import json
import sys
from pathlib import Path

from appliance.cli import complain
from appliance.domain.errors import CallboxError
from appliance.runtime.recipes import Recipe


def main() -> int:
    order = json.loads(sys.argv[1])
    try:
        from callbox_quantize.build import build_models

        recipes = [Recipe(**fields) for fields in order["recipes"]]
        build_models(recipes, Path(order["root"]), order["folder"] and Path(order["folder"]))
    except CallboxError as error:
        complain(error)
    except OSError as error:
        cure = "Check models.path, and that the disk has room."
        complain(CallboxError(f"{error.filename or order['root']}: {error.strerror}. {cure}"))
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    return 1


sys.exit(main())
