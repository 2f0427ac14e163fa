"""The usual names of columns and files, compared without letter case, spaces or punctuation."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable


def _words(text: str) -> set[str]:
    return set(text.split())


ID = _words(
    "id nodeid node nodes vertex vertexid name nodename key index idx uuid guid suid "
    "编号 編號 序号 序號 节点 節點 节点编号 節點編號 节点id 節點id 节点名称 名称 名稱 姓名"
)
LABEL = _words(
    "label labels class classes classlabel nodelabel nodelabels classname target y "
    "类别 類別 标签 標籤 分类 分類 类标 类标签 类别标签"
)
LIKELY_LABEL = _words(
    "category topic subject group community cluster club modularityclass "
    "类型 類型 主题 主題 社区 社區 社团 社團 分组 分組 组别 組別 群组 学科 模块"
)
SPLIT = _words("split splits datasplit 划分 劃分 数据集划分")
WEIGHT = _words("weight weights edgeweight 权重 權重 权值 权 边权")
LIKELY_WEIGHT = _words("w value strength count 强度 強度 次数 次數")
TIE = _words("tie ties edge link linked connected adjacent exists isedge haslink 是否相连")
NEIGHBOURS = _words(
    "neighbours neighbors neighbour neighbor adjacency adjacent friends friend cites references follows "
    "links linksto parent parentid replyto 邻居 鄰居 邻接"
)

_ENDS = ("{}", "{}id", "{}node", "{}nodeid", "node{}", "id{}", "{}name")
_NUMBERED = ("node{}", "id{}", "nodeid{}", "vertex{}", "节点{}", "節點{}")
SOURCE = {form.format(word) for form in _ENDS for word in ("source", "src", "from", "start", "citing")}
SOURCE |= {form.format(1) for form in _NUMBERED} | _words(
    "起点 起點 源 源节点 源節點 源点 来源 起始节点 起始点 头实体 头节点"
)
TARGET = {
    form.format(word) for form in _ENDS for word in ("target", "dst", "dest", "destination", "to", "end", "cited")
}
TARGET |= {form.format(2) for form in _NUMBERED} | _words(
    "终点 終點 目标 目標 目标节点 目標節點 目标点 终止节点 尾实体 尾节点"
)

SPLIT_VALUES = (
    _words("train training 训练 训练集 訓練 訓練集"),
    _words("val valid validation validate dev 验证 验证集 驗證 驗證集"),
    _words("test testing 测试 测试集 測試 測試集"),
)
MASKS = ({"trainmask", "istrain"}, {"valmask", "validmask", "isval"}, {"testmask", "istest"})
_ALL = ID | LABEL | LIKELY_LABEL | SPLIT | WEIGHT | SOURCE | TARGET | NEIGHBOURS


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def among(columns: Iterable[str], usual: set[str]) -> list[str]:
    return [column for column in columns if plain(column) in usual]


def usual_names(cells: list[str]) -> int:
    """How many of a row's cells read like the name of a column with a role."""
    return sum(len(word := plain(cell)) > 1 and word in _ALL for cell in set(cells))


def sounds_like_id(name: str) -> bool:
    """id, new_id and paperID do; paid does not."""
    return (
        plain(name) in ID
        or re.search(r"[\W_](?i:id)$|[a-z]I[dD]$|[^\x00-\u2e7f](?i:id)$|编号$|編號$", name) is not None
    )


def sounds_like_class(name: str) -> bool:
    pattern = r"class|label|target|categor|group|communit|cluster|type|kind|dep(t|artment)|party|faction|^gt$|^value$"
    return re.search(pattern, plain(name)) is not None


def numbered_pair(columns: list[str]) -> list[str]:
    """Two columns such as gene1 and gene2, user_a and user_b, or u and v; otherwise none."""
    by_word = {plain(column): column for column in columns}
    for word, column in by_word.items():
        stem, marks = (word[:-1], "123" if word[-1] == "1" else "abc") if word[-1:] in ("1", "a") else (word, "123")
        if len(stem) > 1 and stem + marks[1] in by_word and stem + marks[2] not in by_word:
            return [column, by_word[stem + marks[1]]]
    return [by_word["u"], by_word["v"]] if by_word.keys() >= {"u", "v"} else []


def base_name(name: str) -> str:
    """Of a sheet, or of a file without its folders."""
    return re.split(r"[/\\]|\(sheet", name.lower())[-1]


def file_says(name: str) -> str:
    """ "edges", "nodes" or nothing."""
    edges = re.search(r"edge|link|cites|adj|_a\.|边|邊|关系|關係", base_name(name))
    nodes = re.search(r"node|vert|label|feat|attr|embed|节点|節點|标签|特征", base_name(name))
    return "" if bool(edges) == bool(nodes) else "edges" if edges else "nodes"
