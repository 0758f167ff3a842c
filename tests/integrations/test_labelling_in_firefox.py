"""The labelling page's keys, clicks and dialogs in Firefox."""

import os
import shutil
import socket
from contextlib import suppress

import pytest
import toy
from labelling_page import running
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from project import ticket_rows, write_csv


def free_port():
    """Below those that the system hands out, so that no other program gets it meanwhile."""
    for port in range(28280, 28380):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    write_csv(folder / "pile.csv", [{"text": row["text"]} for row in ticket_rows(80)])
    encoder = toy.tiny_encoder(folder / "encoder", positions=0)
    program = os.environ.get("FIREFOX") or shutil.which("firefox-esr")
    assert program, "install Firefox, or name it in FIREFOX"
    with running("pile.csv", "-o", "out.csv", "--encoder", encoder, cwd=folder) as (
        _,
        address,
        routes,
    ):
        firefox = Marionette(
            bin=program, port=free_port(), headless=True, gecko_log=str(folder / "log")
        )
        try:
            firefox.start_session()
            firefox.timeout.implicit = 30
            firefox.navigate(address)
            yield firefox, routes
        finally:
            firefox.quit(in_app=False)
            firefox.cleanup()


def button(firefox, name):
    return firefox.find_element(By.XPATH, f"//button[normalize-space()='{name}']")


def type_keys(firefox, text):
    firefox.actions.sequence("key", "keyboard").send_keys(text).perform()


def until_it_says(firefox, words):
    wait = Wait(firefox, 30, ignored_exceptions=errors.StaleElementException)
    wait.until(lambda _: words in firefox.find_element(By.CSS_SELECTOR, ".last-change").text)


def test_a_group_is_named_in_its_dialog(opened):
    firefox, routes = opened
    button(firefox, "Name this group").click()
    firefox.find_element(By.CSS_SELECTOR, "dialog li")
    type_keys(firefox, f"first{Keys.ENTER}{Keys.ENTER}")
    until_it_says(firefox, '"first", which is new')
    assert routes.call("state")["answered"] >= 5


def test_a_word_typed_anywhere_labels_one_row(opened):
    firefox, routes = opened
    button(firefox, "Label").click()
    firefox.find_element(By.CSS_SELECTOR, ".asked").click()
    type_keys(firefox, f"music{Keys.ENTER}")
    until_it_says(firefox, '"music", which is new')
    assert len(routes.rows(f"labels/{routes.label_numbers()['music']}/rows")) == 1


def test_a_double_click_undoes_one_change(opened):
    firefox, routes = opened
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.click(button(firefox, "Undo")).pause(200).click().pause(500).perform()
    until_it_says(firefox, "Undone")
    assert list(routes.label_numbers()) == ["first"]
