"""The wheel, installed outside the checkout, and the shell."""

import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

JOB = """
import carbide
from pyspark.sql import functions as F
spark = carbide.session({"spark.sql.ansi.enabled": False}, memory="1g")
print(spark.range(3).select(F.udf(lambda n: n * 2, "long")("id"), F.expr("1 / 0")).collect()[2][:])
spark.stop()
"""


def test_the_wheel_has_the_command_and_a_session(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--prefix", tmp_path, ROOT]
    subprocess.run(install, check=True)
    assert (
        subprocess.check_output([tmp_path / "bin/carbide", "sql", "--format=json", "-e", "SELECT 1 AS n"])
        == b'{"n":1}\n'
    )
    environment = os.environ | {"PYTHONPATH": str(next(tmp_path.glob("lib/*/site-packages")))}
    (tmp_path / "job.py").write_text(JOB)
    assert subprocess.check_output([sys.executable, "job.py"], env=environment, cwd=tmp_path) == b"(4, None)\n"


def test_the_shell_completes_times_and_cancels(binary, tmp_path):
    (tmp_path / "orders.csv").write_text("quantity\n41\n")
    terminal, inside = pty.openpty()
    command = [binary, "sql", "--table", f"orders={tmp_path}/orders.csv"]
    shell = subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, env=os.environ | {"TERM": "xterm"})

    def enter(keys, awaited):
        os.write(terminal, keys.encode())
        seen = b""
        while not re.search(awaited.encode(), seen, re.DOTALL):
            assert select.select([terminal], [], [], 20)[0], seen
            seen += (chunk := os.read(terminal, 1 << 16))
            os.write(terminal, b"\x1b[1;1R" * chunk.count(b"\x1b[6n"))  # where the cursor is

    try:
        prompt = r"carbide> .*\[\?25h"  # it shows the cursor when it is ready
        enter("", prompt)
        enter("FROM ord\t", "orders")
        enter("\rSELECT quan\t", "quantity")
        enter(" + 1;\r", r"\|42.*Took.*" + prompt)
        enter("SELECT bit_xor(xxhash64(id)) FROM range(1000000000000);\r", r"\d+%")
        shell.send_signal(2)
        enter("", "cancelled.*" + prompt)
        enter("\x04", r"\[6n")
        assert shell.wait(20) == 0
    finally:
        shell.kill()
