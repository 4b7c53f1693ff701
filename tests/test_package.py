import shutil
import site
import subprocess
import sys
import zipfile

from support import EXAMPLE, ROOT, environment, run


def test_the_wheel_is_whole_and_predicts_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
        names = set(archive.namelist())
    assert names >= {str(p.relative_to(ROOT)) for p in ROOT.glob("mufold_betaturn/**/*.py")}
    assert names >= {f"mufold_betaturn/output/page.{end}" for end in ("html", "js")}
    assert "mufold_betaturn/workflow/Snakefile" in names
    weights = ROOT.glob("weights/[a-z]*/*")
    assert names >= {f"mufold_betaturn/{path.relative_to(ROOT)}" for path in weights}

    # -S keeps the checkout's editable installation out of sight.
    paths = ":".join([str(tmp_path / "installed"), *site.getsitepackages()])
    arguments = ["predict", EXAMPLE, "--model", "lite"]
    command = [sys.executable, "-S", "-m", "mufold_betaturn", *arguments]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment(PYTHONPATH=paths))
    assert output.decode() == run(*arguments).stdout
