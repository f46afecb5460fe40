"""Slow and obviously right: what the kernels must agree with."""

from collections import Counter, defaultdict

BOUNDARY = ""


def spelling(token):
    return 257.0 ** -(len(token.encode()) + 1)


def longest_ngrams(event, order):
    symbols = [BOUNDARY, *event, BOUNDARY]
    return [tuple(symbols[max(0, end - order) : end]) for end in range(2, len(symbols) + 1)]


class KneserNey:
    """The formula of docs/model.md, on dictionaries, recounted from nothing."""

    def __init__(self, events, order, base=spelling, thetas=None):
        self.order, self.base, self.thetas = order, base, thetas
        counts = Counter(gram for event in events if event for gram in longest_ngrams(event, order))
        for length in range(order, 1, -1):
            counts.update([gram[1:] for gram in counts if len(gram) == length])
        self.counts, self.followers = counts, defaultdict(list)
        for gram, count in counts.items():
            self.followers[gram[:-1]].append(count)

    def discounts(self, length):
        if self.thetas is not None:
            return [0, 0, 0, 0]
        rare = Counter(count for gram, count in self.counts.items() if len(gram) == length)
        n1, n2, n3, n4 = rare[1] + 12, rare[2] + 4, rare[3] + 2, rare[4] + 1.2
        y = n1 / (n1 + 2 * n2)
        d1 = min(max(y, 0.1), 0.99)
        d2 = min(max(2 - 3 * y * n3 / n2, 0.1), d1 + 0.9)
        return [0, d1, d2, min(max(3 - 4 * y * n4 / n3, 0.1), d2 + 0.9)]

    def probability(self, gram):
        shorter = self.probability(gram[1:]) if len(gram) > 1 else self.base(gram[0])
        discount, followers = self.discounts(len(gram)), self.followers[gram[:-1]]
        theta = 0.1 if self.thetas is None else self.thetas[len(gram)]
        spared = theta + sum(discount[min(count, 3)] for count in followers)
        count = self.counts[gram]
        return (count - discount[min(count, 3)] + spared * shorter) / (theta + sum(followers))

    def probabilities(self, event):
        return [self.probability(gram) for gram in longest_ngrams(event, self.order)]


def random_events(random, events, types=30, longest=8):
    return [
        [f"w{int(random.paretovariate(0.7)) % types}" for _ in range(random.randint(1, longest))]
        for _ in range(events)
    ]
