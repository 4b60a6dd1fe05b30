import re
import subprocess
import sys

import skgcl
from skgcl._cli import main


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_the_demo_beats_raw_pixels(capsys):
    assert main(["demo"]) == 0
    scores = dict(re.findall(r"^  (\S+).*?([\d.]+)%", capsys.readouterr().out, re.MULTILINE))
    assert float(scores["GRACE"]) > float(scores["raw"])


def test_an_error_is_one_line(capsys):
    assert main(["demo", "--device", "cuda:99"]) == 1
    assert re.fullmatch(r"skgcl: error: device='cuda:99' is not .*\n", capsys.readouterr().err)


def test_the_module_runs_as_a_command():
    assert run_python("-m", "skgcl", "--version").stdout.split() == ["skgcl", skgcl.__version__]


def test_importing_is_silent_and_needs_neither_network_nor_ogb():
    result = run_python(
        "-c",
        "import sys; events = set(); sys.addaudithook(lambda event, _: events.add(event));"
        "import skgcl;"
        "print('ogb' in sys.modules, bool(events & {'socket.connect', 'socket.getaddrinfo'}))",
    )
    assert (result.stdout, result.stderr) == ("False False\n", "")
