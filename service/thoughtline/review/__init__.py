"""The reviewer: a language model that the operator names, which sees faults in reasoning that no rule can."""
