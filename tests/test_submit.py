"""carbide submit, with the newest client and with PySpark 3.5."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

JOB = Path(__file__).parent / "jobs" / "smoke.py"
OLD_CLIENT = Path(sys.prefix) / "pyspark-3.5"  # scripts/test installs it
PRINTED = """\
+----+------+-----+----+
|shop|region|price|rank|
+----+------+-----+----+
|  A!| north|  0.5|   2|
|  A!| north|  1.5|   1|
|  B!|  NULL|  2.5|   1|
+----+------+-----+----+

[3, 3]
39999800000
[2]
no such column
True
"""


def submit(binary, *arguments, **environment):
    command = [binary, "submit", "--python", sys.executable, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


@pytest.mark.parametrize(("version", "path"), [(pyspark.__version__.rpartition(".")[0], ""), ("3.5", str(OLD_CLIENT))])
def test_an_unchanged_job_runs(binary, tmp_path, version, path):
    with submit(binary, JOB, tmp_path, PYTHONPATH=path) as job:
        printed, errors = job.communicate(timeout=100)
    assert (job.returncode, printed) == (0, f"{version}\n{PRINTED}"), errors


def test_the_job_has_its_arguments_and_its_exit_status(binary, tmp_path):
    (tmp_path / "job.py").write_text("import sys\nprint(sys.argv[1:], __name__)\nsys.exit(7)")
    with submit(binary, tmp_path / "job.py", "--memory", "x y") as job:
        assert job.communicate(timeout=60)[0] == "['--memory', 'x y'] __main__\n"
    assert job.returncode == 7


def test_a_signal_reaches_the_job(binary, tmp_path):
    (tmp_path / "job.py").write_text("import time\nprint('up', flush=True)\ntime.sleep(100)")
    with submit(binary, tmp_path / "job.py") as job:
        assert job.stdout.readline() == "up\n"
        job.terminate()
        assert job.wait(timeout=30) == 128 + signal.SIGTERM


def test_a_missing_job_is_named(binary):
    with submit(binary, "absent.py") as job:
        assert "absent.py" in job.communicate(timeout=30)[1]
    assert job.returncode == 1


def test_a_job_that_never_stops_its_session_ends(binary, tmp_path):
    (tmp_path / "job.py").write_text(
        "from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().range(3).count()"
    )
    for _ in range(5):  # since the client can lose a race as it exits
        with submit(binary, tmp_path / "job.py") as job:
            try:
                assert job.wait(timeout=30) == 0
            finally:
                job.terminate()
