"""Letters that one language types in two ways, and the one way that a model reads them.

Each goes to the form that older keyboards, capitals or haste give, which encoders know as well.
"""

LETTER_FOLDS = (
    # Persian, Urdu and Arabic keyboards; in Arabic, the hamza and the dots are often left off.
    ("\u06cc\u0649", "\u064a"),  # yeh
    ("\u06a9", "\u0643"),  # kaf
    ("\u0629\u06c0\u06c1", "\u0647"),  # heh
    ("\u0622\u0623\u0625\u0671", "\u0627"),  # alef
    *((chr(0x660 + digit) + chr(0x6F0 + digit), str(digit)) for digit in range(10)),
    # Turkish, whose I is the capital of the dotless letter, and Romanian.
    *zip("İıȘșȚț", "IiŞşŢţ", strict=True),
    # Russian.
    *zip("Ёё", "Ее", strict=True),
    # Greek, whose capitals have no accents.
    *zip("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ", strict=True),
    *zip("άέήίόύώΐΰ", "αεηιουωϊϋ", strict=True),
    # German in capitals or in Switzerland, and French.
    ("ß", "ss"),
    ("ẞ", "SS"),
    ("œ", "oe"),
    ("Œ", "OE"),
    # The apostrophe, which in Ukrainian and Uzbek is a letter.
    ("\u2019\u02bb\u02bc", "'"),
)
