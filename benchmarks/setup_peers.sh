#!/bin/sh
# Install the peers under benchmarks/.peers/. Needs Python 3.11 (for py-irt), g++ and micromamba.
set -eu
mkdir -p "$(dirname "$0")/.peers"
cd "$(dirname "$0")/.peers"

python3.11 -m venv numpy
numpy/bin/pip install -q mirt==1.2.0 catsim==0.21.0 \
    numpy==2.4.6 scipy==1.17.1 pandas==3.1.2 pyarrow==27.0.0

python3.11 -m venv torch
torch/bin/pip install -q torch==2.13.0  # first, so that nothing asks for another build
torch/bin/pip install -q py-irt==0.7.1 pyro-ppl==1.9.2 numpy==2.4.6 pandas==2.3.3 pyarrow==27.0.0 \
    huggingface_hub==2.9.0 seaborn==0.13.2 tueplots==0.2.6
torch/bin/pip install -q --no-deps torch-measure==0.1.0  # without tabpfn, which it can do without

python3.11 -m venv bkt
# pyBKT fails with the newest NumPy and scikit-learn, and compiles its C++ only if it sees NumPy.
bkt/bin/pip install -q numpy==2.2.6 scikit-learn==1.5.2 pandas==2.3.3 pyarrow==27.0.0 wheel
bkt/bin/pip install -q --no-build-isolation --no-cache-dir --no-binary pyBKT pyBKT==1.4.3

micromamba create -q -y -p "$PWD/r" -c conda-forge \
    r-base=4.5.3 r-mirt=1.46.1 r-tam=4.3_25 r-cdm=8.3_14
