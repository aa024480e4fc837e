"""Time gensim on a vector file. It is a separate script, because gensim needs an older Python."""

import json
import os
import sys
import time

from gensim.models import KeyedVectors

clock = time.process_time if "WORDGAN_BENCHMARK_CPU_TIME" in os.environ else time.perf_counter
start_time = clock()
KeyedVectors.load_word2vec_format(sys.argv[1], no_header=True)
print(json.dumps({"seconds": clock() - start_time}))
