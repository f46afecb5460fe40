# From the repository's root: docker build -f deploy/Dockerfile -t urnstream:0.1.0 .

FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/urnstream \
    && /opt/urnstream/bin/pip install --no-cache-dir "/source[s3]"
RUN URNSTREAM_CACHE=/opt/urnstream/cache /opt/urnstream/bin/python /source/deploy/warm_kernels.py \
    && chmod -R a+rX /opt/urnstream/cache

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group urnstream \
    && install -d -o urnstream -g urnstream -m 700 /data
COPY --from=build /opt/urnstream /opt/urnstream
COPY --chmod=755 deploy/entrypoint.sh /usr/local/bin/entrypoint
ENV PATH=/opt/urnstream/bin:$PATH \
    URNSTREAM_CACHE=/tmp/urnstream-cache \
    URNSTREAM_STORE=/data/store
USER 10001:10001
WORKDIR /data
EXPOSE 8470 8471
ENTRYPOINT ["entrypoint"]
CMD ["urnstream", "--help"]
