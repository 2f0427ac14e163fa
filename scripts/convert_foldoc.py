"""Write the built-in graph `computing` from the Free On-line Dictionary of Computing, as Debian packages it.

    apt-get download dict-foldoc=20230119-1
    dpkg-deb --extract dict-foldoc_20230119-1_all.deb foldoc
    python -m scripts.convert_foldoc foldoc/usr/share/dictd/foldoc.dict.dz

A node is an entry of 12 words or more whose editors gave it one of seven subjects and no other, and which has a
cross-reference to or from another such entry. Its text is its first 30 words, without the subject tag, dates and
addresses. Its features say which words that text has, of those that two or more nodes use.
"""

from __future__ import annotations

import argparse
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from gcn_core.data import ASSETS
from gcn_core.data.builtin import BUILT_IN
from gcn_core.data.columns import Column, NodeColumns
from gcn_core.data.scaling import all_words
from gcn_core.data.splits import SplitRule, draw_split
from gcn_core.data.storage import graph_to_arrays
from gcn_lab.importing import words_in
from gcn_lab.importing.parts.assemble import Draft, assemble
from gcn_lab.importing.parts.edge_lists import Edges
from gcn_lab.importing.parts.features import Features
from gcn_lab.importing.parts.labels import Classes

SUBJECTS = ("database", "graphics", "hardware", "language", "mathematics", "networking", "operating system")
FEWEST_WORDS, KEPT_WORDS = 12, 30
TAG = r"<[A-Za-z][\w ,./@+-]*>"  # later senses have tags too, and e-mail addresses stand in the same brackets
DATE = r"\(\d{4}-\d\d-\d\d\)"
ADDRESS = r"\((?:\w+://|news:|rfc:)[^)]*\)|\([^()\s]+\.html?\)|\b(?:\w+://|news:)[^\s}]+|[\w.+-]+@\w+\.[\w.]+"
PRONUNCIATION = r"^\s*/[^/]{1,40}/"
CREDIT = "From The Free On-line Dictionary of Computing, http://foldoc.org/, Editor Denis Howe, under the GNU FDL."


class Entry(NamedTuple):
    headwords: list[str]
    subject: str
    words: list[str]
    references: list[str]


def entries(dictionary: str) -> Iterator[Entry]:
    """Headwords stand at the margin, and their definition is indented."""
    own, _ = dictionary.split("\nDictionary.debian")  # Debian's additions follow, under another licence
    for heads, body in re.findall(r"(?m)((?:^\S.*\n)+)\n((?:^(?: .*)?\n)+)", own):
        body = " ".join(body.split())
        tagged = re.match(r"(?:1\. )?<([^<>]*)>", body)
        text = re.sub(f"{TAG}|{DATE}|{ADDRESS}|{PRONUNCIATION}", "", body[tagged.end() if tagged else 0 :])
        words = re.sub(r" +(?=[.,;:]( |$))", "", re.sub("[{}]", "", text)).split()
        yield Entry(heads.splitlines(), tagged[1] if tagged else "", words, re.findall(r"\{([^{}]+)\}", body))


def cross_references(everything: list[Entry], chosen: list[int]) -> np.ndarray:
    """Pairs of places in `chosen`. A reference may be in another letter case than its headword, or in the plural."""
    exact = {head: index for index, entry in reversed(list(enumerate(everything))) for head in entry.headwords}
    lowered = {head.lower(): index for head, index in exact.items()}
    places = {index: place for place, index in enumerate(chosen)}
    pairs = set()
    for index in chosen:
        for reference in everything[index].references:
            found = exact.get(
                reference, lowered.get(reference.lower(), lowered.get(reference.lower().removesuffix("s")))
            )
            if found in places and found != index:
                pairs.add(tuple(sorted((places[index], places[found]))))
    return np.array(sorted(pairs))


def computing(dictionary: str) -> Draft:
    everything = list(entries(dictionary))
    fit = [at for at, entry in enumerate(everything) if entry.subject in SUBJECTS and len(entry.words) >= FEWEST_WORDS]
    fit = list({everything[at].headwords[0]: at for at in reversed(fit)}.values())[::-1]
    chosen = [fit[place] for place in np.unique(cross_references(everything, fit))]
    nodes = [everything[index] for index in chosen]
    texts = [" ".join(node.words[:KEPT_WORDS]) + (" …" if node.words[KEPT_WORDS:] else "") for node in nodes]
    vectorizer = CountVectorizer(analyzer=lambda text: {*words_in(text)} - ENGLISH_STOP_WORDS, min_df=2)
    present = vectorizer.fit_transform(texts).astype(np.float32).tocsr()
    classes = Classes.from_text([node.subject for node in nodes])
    return Draft(
        name=BUILT_IN["computing"],
        edges=Edges.from_ends(cross_references(everything, chosen).T, len(nodes), directed=False),
        classes=classes,
        node_ids=[node.headwords[0] for node in nodes],
        features=Features(present, vectorizer.get_feature_names_out().tolist(), all_words(present.shape[1])),
        split=draw_split(classes.labels, SplitRule("per_class", labels_per_class=20)),
        notes=[CREDIT],
        columns=NodeColumns({"definition": Column.of(texts)}, texts=("definition",)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dictionary", type=Path, help="foldoc.dict.dz")
    graph = assemble(computing(gzip.decompress(parser.parse_args().dictionary.read_bytes()).decode()))
    np.savez_compressed(ASSETS / "graphs" / "computing.npz", allow_pickle=False, **graph_to_arrays(graph))
    print(graph)


if __name__ == "__main__":
    main()
