import pytest
from etils import epath

from stx_jax.run.records import RecordFile, read_records


@pytest.mark.parametrize("line", [b'{"step": 2, "lo\0\0\0', b"\xff\xfe", b"[2]", b'{"stap": 2}'])
def test_a_damaged_line_is_skipped_and_the_file_kept(tmp_path, line):
    path, content = epath.Path(tmp_path / "log"), b'{"step": 1}\n%b\n{"step": 3}\n' % line
    path.write_bytes(content)
    RecordFile(path, 3).append({"step": 4})
    assert [record["step"] for record in read_records(path)] == [1, 3, 4]
    assert (tmp_path / "log.damaged").read_bytes() == content


def test_a_changed_rewrite_is_not_read_back(tmp_path):
    path, kept = epath.Path(tmp_path / "log"), {"step": 1, "score": 0.1, "rewrites": [{"to": "é"}]}
    log = RecordFile(path, 0)
    log.append(kept)
    log.append({"step": 2, "rewrites": [{"to": "good"}]})
    path.write_text(path.read_text().replace("good", "food"))
    assert read_records(path) == [kept]
