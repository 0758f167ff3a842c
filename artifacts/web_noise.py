"""URLs and markup for the language model's rows. Every language gets them, so they tell of none."""

import string

TAGS = [
    "div", "span", "p", "a", "li", "ul", "td", "tr", "table", "h1", "h2", "b", "i", "em", "strong",
    "section", "article", "header", "footer", "nav", "body", "html", "title", "button", "label",
]  # fmt: skip
ATTRIBUTES = ["class", "id", "style", "title", "alt", "name", "type", "rel", "target", "width"]
VALUES = [
    "content", "container", "main", "text", "item", "row", "col", "post", "entry", "menu", "link",
    "_blank", "nofollow", "wrapper", "color: #333; font-size: 14px", "margin: 0; text-align: left",
]  # fmt: skip
LEFTOVERS = ["<br />", "<br>", "&nbsp;", "&amp;", "&quot;", "[edit]", "RT @user", "**", "##"]
DOMAINS = ["com", "com", "org", "net", "info", "io", "co.uk"]
HOSTS = ["example", "google", "youtube", "facebook", "twitter", "wikipedia", "github", "news"]
ENDINGS = ["", "", "/index.html", ".html", ".php?id=", ".jpg", ".png", ".pdf", "?utm_source="]


def url(words, chance):
    """`words` are those that paths are made of."""
    host = chance.choice(chance.choice([HOSTS, words]))
    key = "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(4, 11)))
    path = "/".join(chance.sample([key, *chance.choices(words, k=2)], chance.randint(0, 3)))
    start = chance.choice(["https://", "https://www.", "http://", "http://www.", "www."])
    return f"{start}{host}.{chance.choice(DOMAINS)}/{path}{chance.choice(ENDINGS)}"


def as_on_the_web(text, words, chance):
    tag, kind = chance.choice(TAGS), chance.random()
    if kind < 0.35:
        return f"{text} {url(words, chance)}"
    if kind < 0.5:
        return f'<a href="{url(words, chance)}">{text}</a>'
    if kind < 0.55:
        return f'<img src="{url(words, chance)}"> {text}'
    if kind < 0.9:
        return f'<{tag} {chance.choice(ATTRIBUTES)}="{chance.choice(VALUES)}">{text}</{tag}>'
    return f"{text} {chance.choice(LEFTOVERS)}"
