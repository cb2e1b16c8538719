import subprocess

import pytest
from pydantic import ValidationError

from dagpod.model.source import DagSourceSpec
from dagpod.syncer.git import Checkout, GitError
from tests.command import write
from tests.support.git import Repository, git_daemon, http_server, ssh_server

PASSWORD = "p@ss/w:rd '$(x)"


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    return tmp_path / "served"


@pytest.fixture
def repository(served):
    repository = Repository(served / "dags")
    repository.push({"a.py": "one"})
    return repository


@pytest.fixture
def sync(tmp_path):
    def sync(url, ref="HEAD", **secret):
        credentials = write(tmp_path / "secret", secret) if secret else None
        checkout = Checkout(tmp_path / "tree", url, credentials)
        checkout.switch(checkout.fetch(ref))
        files = (path for path in (tmp_path / "tree").rglob("*.py"))
        return {str(path.relative_to(tmp_path / "tree")): path.read_text() for path in files}

    return sync


def test_it_follows_a_branch_a_tag_a_commit_and_a_rewritten_history(served, repository, sync):
    first = repository.git("rev-parse", "HEAD").strip()
    repository.git("tag", "--annotate", "--message=release", "v1")
    with git_daemon(served) as base:
        repository.push({"a.py": None, "b.py": "two"})
        assert sync(f"{base}/dags", "main") == {"b.py": "two"}
        assert sync(f"{base}/dags", "v1") == sync(f"{base}/dags", first) == {"a.py": "one"}
        repository.git("reset", "--hard", first)
        repository.push({"c.py": "three"})
        assert sync(f"{base}/dags") == {"a.py": "one", "c.py": "three"}
        with pytest.raises(GitError, match="couldn't find remote ref nowhere"):
            sync(f"{base}/dags", "nowhere")
    with pytest.raises(GitError, match="Connection refused"):
        sync(f"{base}/dags")


def test_https_takes_a_password_and_an_authority_and_keeps_neither(served, repository, sync, tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca -subj /CN=git"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    authority = (tmp_path / "ca").read_text()
    write(tmp_path, {"both": authority + (tmp_path / "key").read_text()})
    with http_server(served, f"ann:{PASSWORD}", certificate=tmp_path / "both") as base:
        with pytest.raises(GitError, match="certificate"):
            sync(f"{base}/dags", username="ann", password=PASSWORD)
        with pytest.raises(GitError, match="Authentication failed") as refusal:
            sync(f"{base}/dags", password="mistyped", **{"ca.crt": authority})
        assert "mistyped" not in str(refusal.value)
        assert sync(f"{base}/dags", username="ann\n", password=f"{PASSWORD}\n") == {"a.py": "one"}
    assert not [
        path for path in (tmp_path / "tree").rglob("*") if path.is_file() and b"rd" + b"%20" in path.read_bytes()
    ]


def test_missing_credentials_are_named(served, repository, sync):
    with http_server(served, "ann:secret") as base:
        with pytest.raises(GitError, match="The server asks for a password"):
            sync(f"{base}/dags")
        with pytest.raises(GitError, match="has no `password`"):
            sync(f"{base}/dags", pasword="secret")


def test_ssh_needs_the_hosts_key_and_takes_a_key_as_people_paste_it(served, repository, sync, tmp_path):
    with ssh_server(served, tmp_path / "keys") as (base, secret):
        with pytest.raises(GitError, match="ssh-keyscan"):
            sync(f"{base}/dags", **secret | {"known_hosts": ""})
        pasted = secret["ssh-privatekey"].strip().replace("\n", "\r\n")
        assert sync(f"{base}/dags", **secret | {"ssh-privatekey": pasted}) == {"a.py": "one"}


def test_a_submodule_is_added_moved_and_removed(served, repository, sync):
    library = Repository(served / "library")
    old, new = library.push({"util.py": "old"}), library.push({"util.py": "new"})
    with http_server(served, "git:token") as base:
        for commit, text in ((old, "old"), (new, "new")):
            repository.link("lib", "../library", commit)
            assert sync(f"{base}/dags", password="token") == {"a.py": "one", "lib/util.py": text}
        repository.git("rm", "--cached", "lib")
        repository.push({".gitmodules": None})
        assert sync(f"{base}/dags", password="token") == {"a.py": "one"}


def test_a_submodule_elsewhere_gets_no_password_and_none_comes_from_the_disk(served, repository, sync):
    library, offered = Repository(served / "library"), []
    commit = library.push({"util.py": ""})
    with http_server(served, "git:token") as base, http_server(served, "git:token", offered=offered) as other:
        repository.link("lib", f"{other}/library", commit)
        with pytest.raises(GitError, match="asks for a password"):
            sync(f"{base}/dags", password="token")
        assert set(offered) == {""}
        repository.link("lib", f"{other}/library".replace("//", "//bob:committed@"), commit)
        with pytest.raises(GitError, match="Authentication failed") as refusal:
            sync(f"{base}/dags", password="token")
        assert "committed" not in str(refusal.value)
        repository.link("lib", library.folder, commit)
        with pytest.raises(GitError, match="transport 'file' not allowed"):
            sync(f"{base}/dags", password="token")


@pytest.mark.parametrize(
    "fields",
    [
        *({"url": url} for url in ("--upload-pack=x", "ext::x", "/srv/git", "file:///srv/git", "ssh://-oX=y/a")),
        *({"url": url} for url in ("https://ann:pw@host/a", "https://token@host/a", "ssh://ann:pw@host/a")),
        *({"url": url} for url in ("git@host:-x", "https://host/a?token=x", "https://host/a\n")),
        *({"ref": ref} for ref in ("--all", "a:b", "refs/*", "a b", "+a", "")),
        *({"interval": interval} for interval in ("5", "0s", "1d")),
    ],
)
def test_what_git_would_not_take_as_plain_text_is_refused(fields):
    with pytest.raises(ValidationError):
        DagSourceSpec(**{"url": "https://host/a"} | fields)


@pytest.mark.parametrize("url", ["git@host.example:org/a.git", "ssh://git@host:2222/~a/b", "http://[::1]:80/a b"])
def test_usual_addresses_are_accepted(url):
    assert DagSourceSpec(url=url, ref="기능/x-1.0", interval="1m30s").seconds == 90
