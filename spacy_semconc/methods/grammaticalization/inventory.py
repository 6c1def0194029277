"""The paper's word lists, and the two scales that linguists made (its Appendices A and B)."""

# Kortmann and König (1992), Categorial reanalysis: the case of deverbal prepositions.
# Five levels; the higher, the more prepositional.
KORTMANN = {
    word: level
    for level, words in {
        1: "facing, lining, preceding, succeeding",
        2: "considering, failing, barring, following",
        3: "according to, allowing for, owing to, notwithstanding",
        4: "during, pending, except, concerning",
        5: "past, ago, bar",
    }.items()
    for word in words.split(", ")
}

# Hayashi (2015), Prepositionality of deverbal prepositions: differences in degree of
# grammaticalization. From 0 to 10, by questionnaire.
HAYASHI = {
    **{"past": 7.8, "during": 7.4, "following": 6.4, "starting": 6.0, "regarding": 5.8},
    **{"according to": 5.4, "preceding": 5.3, "succeeding": 5.2, "including": 5.1},
    **{"pertaining to": 5.0, "depending on": 4.9, "owing to": 4.4, "related to": 3.9},
    **{"given": 3.9, "respecting": 3.9, "excluding": 3.8, "concerning": 3.7, "pending": 3.7},
    **{"except": 3.6, "allowing for": 3.5, "lacking": 3.4, "barring": 3.3, "granting": 3.3},
    **{"save": 3.3, "touching": 3.3, "confronting": 3.2, "notwithstanding": 3.1},
    **{"considering": 2.8, "failing": 2.7, "covering": 2.5, "granted": 2.3, "wanting": 2.3},
    **{"saving": 2.1, "bar": 1.9, "facing": 1.5, "excepting": 1.4, "bating": 1.3},
}

CANDIDATES = tuple(sorted({*KORTMANN, *HAYASHI}))

# The candidates of the paper's Table 2, on which the two scales disagree.
DISPUTED = ("following", "according to", "pending", "concerning", "except")

_PREPOSITIONS = """
aboard about above across after against along amid among around as at before behind below
beneath beside besides between beyond by despite down for from in inside into like near of off
on opposite outside over round since through to toward towards under underneath unlike until up
upon via with within without
"""
PREPOSITIONS = tuple(_PREPOSITIONS.split())

# The verbs that the candidates come from.
_SOURCE_VERBS = """
accord allow bar bate concern confront consider cover depend dure except exclude face fail follow
give grant include lack line owe pass pend pertain precede regard relate respect save start
succeed touch want withstand
"""
SOURCE_VERBS = frozenset(_SOURCE_VERBS.split())

# The forms that no ending gives, of verbs that often grammaticalize.
IRREGULAR_FORMS = {
    verb: forms.split()
    for verb, forms in {
        "come": "comes came coming",
        "get": "gets got gotten getting",
        "give": "gives gave given giving",
        "go": "goes went gone going ago",
        "have": "has had having",
        "keep": "keeps kept keeping",
        "pass": "passes passed passing past",
        "see": "sees saw seen seeing",
        "take": "takes took taken taking",
        "withstand": "withstands withstood withstanding notwithstanding",
    }.items()
}
