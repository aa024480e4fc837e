import numpy as np

from wordgan.training.batches import LengthBucketSampler, bucket_by_length


def test_each_epoch_has_every_row_once_in_a_new_order():
    sampler = LengthBucketSampler(1 + np.arange(100) % 9, 16, seed=0)
    rows = np.concatenate(
        [sampler.sample_rows(step) for step in range(2 * sampler.batches_per_epoch)]
    ).tolist()
    assert sorted(rows[:100]) == sorted(rows[100:]) == list(range(100))
    assert rows[:100] != rows[100:]


def test_batch_depends_only_on_seed_and_step():
    lengths = 1 + np.arange(100) % 9
    sampler = LengthBucketSampler(lengths, 16, seed=0)
    batches = [sampler.sample_rows(step) for step in range(20)]
    assert np.array_equal(LengthBucketSampler(lengths, 16, seed=0).sample_rows(19), batches[19])


def test_long_rows_come_in_smaller_batches():
    batches = bucket_by_length(np.array([9, 1] * 50 + [99]), tokens_per_batch=40)
    assert sorted(np.concatenate(batches)) == list(range(101))
    assert [len(batches[index]) for index in (1, 5, -1)] == [20, 4, 1]
