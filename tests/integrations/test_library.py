"""What `make library` builds."""

import ctypes
import re
import subprocess

import pytest
from project import EXAMPLES, PRICES, SHIPPED, upgraded


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize(("file", "symbols"), [("libtextcnn.so", "-D"), ("libtextcnn.a", "-g")])
def test_only_the_headers_names_are_exported(library, file, symbols):
    declared = re.findall(r"(?m)^\w.*?(textcnn_\w+)\(", (library / "include/textcnn.h").read_text())
    listed = output_of("nm", symbols, "--defined-only", library / "lib" / file)
    assert set(re.findall(r" [A-Z] (\w+)", listed)) == set(declared)


def test_it_needs_only_libc_and_neither_prints_nor_aborts_nor_has_state(library):
    shared = library / "lib/libtextcnn.so"
    needed = re.findall(r"NEEDED.*\[(\w+)", output_of("readelf", "--dynamic", shared))
    assert set(needed) <= {"libc", "libm"}
    called = output_of("nm", "-D", "--undefined-only", shared)
    assert not re.search(r"\b(abort|exit|f?puts|f?printf|fwrite|perror|__assert_fail)\b", called)
    sections = output_of("size", "-A", library / "lib/libtextcnn.a")
    assert set(re.findall(r"(?m)^\.(?:data|bss|tbss) +(\d+)", sections)) == {"0"}


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++"]])
def test_the_example_in_c_and_as_cpp(library, tmp_path, compiler):
    source = [f"-I{library}/include", EXAMPLES / "classify.c", "-x", "none"]
    subprocess.run(
        [*compiler, *source, library / "lib/libtextcnn.a", "-o", tmp_path / "a"], check=True
    )
    label, _, reason = output_of(tmp_path / "a", SHIPPED, "We sat down. It was superb.").split("\t")
    assert label == "positive"
    assert "superb" in reason


def test_wrong_arguments_get_a_status(library, saved, tmp_path):
    api = ctypes.CDLL(library / "lib/libtextcnn.so")
    api.textcnn_open.restype, api.textcnn_label.restype = ctypes.c_void_p, ctypes.c_char_p
    size, error = ctypes.c_size_t, ctypes.create_string_buffer(500)
    for path, reason in ((tmp_path, b"Is a directory"), (tmp_path / "none", b"No such file")):
        assert not api.textcnn_open(bytes(path), error, size(500))
        assert reason in error.value
    assert not api.textcnn_open(None, None, size(0))

    model, numeric = (
        ctypes.c_void_p(api.textcnn_open(bytes(path), None, size(0)))
        for path in (SHIPPED, saved(upgraded(PRICES)))
    )
    texts, labels, scores = (
        (ctypes.c_char_p * 2)(b"Superb.", None),
        (ctypes.c_int * 3)(),
        (ctypes.c_float * 4)(),
    )
    assert api.textcnn_top_k(model, texts, None, size(1), size(3), labels, scores) == 0
    assert (list(labels), scores[2]) == ([1, 0, -1], 0)
    assert api.textcnn_top_k(model, texts, None, size(1), size(0), labels, scores) == 2
    assert api.textcnn_predict_proba(model, texts, None, size(2), scores) == 2
    assert api.textcnn_predict_proba(None, texts, None, size(1), scores) == 2
    assert api.textcnn_classify(numeric, texts, None, size(1), size(1), labels, scores) == 4
    assert [api.textcnn_label(model, at, None) for at in (-1, 1, 2)] == [None, b"positive", None]
    for each in (model, numeric, None):
        api.textcnn_close(each)
