import pytest


@pytest.fixture
def cached(repo):
    for number in range(150):
        repo.item(f"ans-{number:04}")
    repo.run("bump")
    [cache] = (repo.root / ".git/goldengit/cache").glob("support.cpython*")
    return repo, cache


def test_an_edit_of_the_same_size_is_seen_at_once(cached):
    repo, _ = cached
    repo.replace(repo.path_of("ans-0007"), "30 days", "60 days")
    assert repo.findings() == [("stale_approval", "ans-0007")]


@pytest.mark.parametrize(
    "damage", [lambda c: c[: len(c) // 2], lambda c: c.replace(b"30 days", b"60 days"), lambda c: b""]
)
def test_a_damaged_cache_changes_no_result(cached, damage):
    repo, cache = cached
    before = repo.json("list")
    cache.write_bytes(damage(cache.read_bytes()))
    assert repo.json("list") == before
    assert repo.findings() == []


def test_no_held_out_text_is_kept(cached):
    repo, cache = cached
    repo.item("secret", input="Is the zebra plan refundable?", held_out=True)
    repo.item("later", input="Is the walrus plan refundable?", notes="long " * 5000)
    repo.commit()
    repo.run("list")
    assert b"walrus" in cache.read_bytes()
    repo.run("edit", "later", "--set", "held_out=true")
    repo.run("list")
    stored = b"".join(file.read_bytes() for file in cache.parent.iterdir())
    assert b"zebra" not in stored and b"walrus" not in stored
