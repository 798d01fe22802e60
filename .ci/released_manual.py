"""Runs the commands and programs of a release's manual and examples against today's code.

Usage: released_manual.py COMMIT RIGBAKE, where RIGBAKE is today's command.

The release is taken from git's history. Its Bevy programs are left out, since building Bevy takes
far longer than all the rest. Blocks marked `rust,ignore` are copies of those, or of examples/game.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Break(NamedTuple):
    """An edit that a user of the release has to make. Without it, the check fails."""

    file: str
    old: str
    new: str
    words_in_changelog: str


BREAKS = [
    Break("docs/assets.md", "| `--match-size` |", "| |", "`--match-size`"),
]

# Something that each example prints.
EXAMPLES = {
    "scene": "far is at [2.1213, 2.1213, 0.0000]",
    "skinning": "vertices",
    "slope": "right foot",
    "sword": "left behind: [0.32, -0.97, 0.92]",
}

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RELEASE = TARGET / "released-manual"

MANIFEST = f"""
[package]
name = "released-manual"
edition = "2024"

[dependencies]
rigbake = {{ path = '{ROOT}' }}
serde_json = "1"
tempfile = "3"

# As in the root, so that its builds of the dependencies serve here too.
[profile.dev]
debug = "line-tables-only"

[workspace]
"""


def run(command: str, folder: Path, status: int = 0) -> str:
    """Gives all that a shell command prints. Any other exit status fails the check."""
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        check=False,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode != status:
        sys.exit(f"{done.stdout}\n`{command}` in {folder} gave status {done.returncode}")
    return done.stdout


def expect(wanted: str, text: str, what: str) -> None:
    if wanted not in text:
        sys.exit(f"{what} lacks {wanted!r}")


def replace(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    expect(old, text, str(file))
    file.write_text(text.replace(old, new))


def unpack(commit: str) -> None:
    shutil.rmtree(RELEASE, ignore_errors=True)
    RELEASE.mkdir(parents=True)
    # With -m the files are new, so Cargo never takes an earlier build for theirs.
    wanted = "README.md docs examples samples src tests/frozen"
    run(f"git -C '{ROOT}' archive {commit} {wanted} | tar -xm", RELEASE)
    newest_entry = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    for edit in BREAKS:
        expect(edit.words_in_changelog, newest_entry, "the newest entry of CHANGELOG.md")
        replace(RELEASE / edit.file, edit.old, edit.new)


def run_session(session: str, folder: Path) -> int:
    """Runs a console block, whose commands must print the lines shown. Gives their number."""
    steps = re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]
    for step in steps:
        command, *shown = step.splitlines()
        printed = run(command, folder, status=int("error[" in step))
        for line in shown:
            if line != "…":
                expect(line, printed, f"{printed}\nThis output of `{command}`")
    return len(steps)


def check_commands(pages: list[Path]) -> None:
    """Follows each page from top to bottom, in a folder of its own."""
    count = 0
    for page in pages:
        folder = RELEASE / "pages" / page.stem
        for name in ("samples", "assets", "art"):
            shutil.copytree(RELEASE / "samples", folder / name)
        for language, block in re.findall(r"```(.*?)\n(.*?)```", page.read_text(), re.DOTALL):
            if language == "console":
                count += run_session(block, folder)
            elif block.startswith("# assets/rigbake.toml"):
                (folder / "assets/rigbake.toml").write_text(block)
    if count == 0:
        sys.exit("the manual has no commands")
    print(f"{count} commands print what the manual shows")


def check_flags(pages: list[Path]) -> None:
    """Most flags stand in no command, but in the first column of a table."""
    commands = ("bake", "check", "inspect", "pose", "preview", "verify")
    flag = re.compile(r"--[a-z][a-z-]+")
    offered = flag.findall("".join(run(f"rigbake {name} --help", RELEASE) for name in commands))
    for page in pages:
        cells = re.findall(r"^\| `-[^|]*", page.read_text(), re.MULTILINE)
        if lost := set(flag.findall(" ".join(cells))) - set(offered):
            sys.exit(f"{page.name} names {sorted(lost)}, which no command takes")


def check_doctests(pages: list[Path]) -> None:
    """Makes the release a crate that has its documentation and examples, but none of its code."""
    documents = [page for page in pages if page.name != "bevy.md"]
    for page in documents:
        # These programs need what the commands of the README and the guide have baked.
        page.write_text(page.read_text().replace("```rust,no_run", "```rust"))
    shutil.copytree(RELEASE / "pages/README/out", RELEASE / "out")
    shutil.copytree(RELEASE / "pages/guide/baked", RELEASE / "baked")

    for source in sorted((RELEASE / "src").rglob("*.rs")):
        comments = re.findall(r"^ *//[/!] ?(.*\n)", source.read_text(), re.MULTILINE)
        documents.append(source.with_suffix(".md"))
        documents[-1].write_text("".join(comments))
        source.unlink()
    modules = (
        f'#[doc = include_str!("{document}")] mod page_{number} {{}}\n'
        for number, document in enumerate(documents)
    )
    (RELEASE / "src/lib.rs").write_text("".join(modules))
    (RELEASE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(ROOT / "Cargo.lock", RELEASE)
    passed = sum(map(int, re.findall(r"(\d+) passed", run("cargo test --doc", RELEASE))))
    if passed == 0:
        sys.exit("the manual has no programs")
    print(f"{passed} programs of the manual and of rustdoc pass")


def check_examples() -> None:
    for example in sorted((RELEASE / "examples").glob("*.rs")):
        # Today's examples are built into the same folder, so these need other names.
        renamed = example.rename(example.with_stem(f"released_{example.stem}"))
        printed = run(f"cargo run --quiet --example {renamed.stem}", RELEASE)
        expect(EXAMPLES[example.stem], printed, f"{printed}\nThis output of {example.name}")

    game = RELEASE / "examples/game"
    replace(game / "Cargo.toml", '"../.."', f"'{ROOT}'")
    replace(game / "Cargo.toml", '"game"', '"released-game"')
    shutil.copy(ROOT / "Cargo.lock", game)
    run("cargo run > printed.txt && diff printed.txt expected.txt", game)
    print(f"{len(EXAMPLES)} examples and the game print what they did")


def main() -> None:
    commit, command = sys.argv[1:]
    os.environ["PATH"] = f"{Path(command).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["CARGO_TARGET_DIR"] = str(TARGET)
    unpack(commit)
    pages = [RELEASE / "README.md", *sorted((RELEASE / "docs").glob("*.md"))]
    check_commands(pages)
    check_flags(pages)
    check_doctests(pages)
    check_examples()


if __name__ == "__main__":
    main()
