"""The reasons for which a generated line is rejected."""

from enum import StrEnum


class RejectionReason(StrEnum):
    """The values appear in the names of the `rejected-*` scores. A line counts under its first reason."""

    TRUNCATED = "cut off"
    EMPTY = "empty"
    CONSTRAINT_VIOLATION = "unwanted"
    MALFORMED = "malformed"
    COPY = "copy"
    IDENTIFIER = "identifier"
    UNBALANCED = "unbalanced"
    NGRAM_OVERLAP = "verbatim stretch"
    REPETITION = "repetition"
    IMPROBABLE = "improbable"
    WRONG_LABEL = "wrong label"
    CRITIC = "critic"
    DUPLICATE = "duplicate"


# Each completes a sentence such as "12% ...".
DESCRIPTIONS = {
    RejectionReason.TRUNCATED: "were truncated at the length limit",
    RejectionReason.EMPTY: "were empty",
    RejectionReason.CONSTRAINT_VIOLATION: "violated a constraint",
    RejectionReason.MALFORMED: "were malformed",
    RejectionReason.COPY: "were lines of the corpus",
    RejectionReason.IDENTIFIER: "contained an identifier",
    RejectionReason.UNBALANCED: "had unbalanced quotes or brackets",
    RejectionReason.NGRAM_OVERLAP: "contained a long span of the corpus",
    RejectionReason.REPETITION: "repeated a word",
    RejectionReason.IMPROBABLE: "were among the least probable of their batch",
    RejectionReason.WRONG_LABEL: "did not fit their label",
    RejectionReason.CRITIC: "were rejected by the critic",
    RejectionReason.DUPLICATE: "repeated an earlier line",
}
