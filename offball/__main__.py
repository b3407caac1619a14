from offball.cli import app

app(prog_name="offball")
