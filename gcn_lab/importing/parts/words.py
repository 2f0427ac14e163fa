"""Text in any script, as counts of its words."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

import regex
import scipy.sparse as sp

if TYPE_CHECKING:
    import pyarrow as pa

MAX_WORDS = 5_000

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
# Unlike Python's own, this \w takes in the marks that belong to a letter, such as Hindi's vowel signs.
_TOKEN = regex.compile(rf"(?V1)([\w&&{_UNSPACED}]+)|([\w--{_UNSPACED}]{{2,}})")
_UNSPACED_LETTER = regex.compile(rf"(?V1)[\p{{L}}&&{_UNSPACED}]")


def words_in(text: str) -> list[str]:
    """In a script with no spaces, each character and each pair of neighbours counts as a word."""
    words = []
    for run, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).lower()):
        if word:
            words.append(word)
        else:
            letters = regex.findall(r"\X", run)
            words += [*letters, *map(str.__add__, letters, letters[1:])]
    return words


def pieces_of(text: str) -> list[str]:
    """The text, cut into its words and what lies between them. In a script with no spaces, into characters."""
    return regex.findall(rf"(?V1s)[\w--{_UNSPACED}]+|[^\w]+|\X", text)


def length_in_words(text: str) -> float:
    return max(len(regex.split(r"[\s,;|]+", text)), len(_UNSPACED_LETTER.findall(text)) / 2)


def word_counts(cells: pa.StringArray) -> tuple[sp.csc_matrix, list[str]] | None:
    """None if there is no word to count."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import, and seldom needed

    # A word that only one node uses says nothing about another, but a small table needs every word it has.
    vectorizer = CountVectorizer(analyzer=words_in, min_df=2 if len(cells) >= 100 else 1, max_features=MAX_WORDS)
    try:
        counts = vectorizer.fit_transform(cell.as_py() for cell in cells)
    except ValueError:
        return None
    return counts.tocsc(), list(vectorizer.get_feature_names_out())
