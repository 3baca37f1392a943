import os

from goldengit.storage.git.trees import GitTree

NAMES = ["a.b", "a/b", "a/b.c/d", "a-b", "a0", "ab/c", "a/é", "a/\U0001f600", "a/\uffee", "a/t\tab", "z"]


def test_a_folder_is_found_among_names_that_sort_around_it(repo):
    names = [*NAMES, os.fsdecode(b"a/\xe9")]
    for name in names:
        repo.write(name, os.fsencode(name))
    repo.commit("--no-verify")
    listed, asked = (GitTree.head(repo.workspace.repo) for _ in range(2))
    listed.entries("")
    for tree in (listed, asked):
        assert dict(tree.read([*names, "a", "a/c"], 99)) == {name: os.fsencode(name) for name in names}
        assert set(tree.files("a")) == {name for name in names if name.startswith("a/")}
        assert list(tree.files("a/b")) == ["a/b"]
        assert list(tree.files("a", ".c/d")) == ["a/b.c/d"]
