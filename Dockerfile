# Dateline, with PostgreSQL's driver. See docs/guide/containers.md.
FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/dateline uv sync --locked --no-dev --no-editable --extra postgres --extra openid --compile-bytecode

FROM python:3.12-slim-bookworm
COPY --from=build /opt/dateline /opt/dateline
RUN useradd --uid 10001 --no-create-home dateline && install -d -o dateline -g dateline -m 700 /data /cache
USER dateline
ENV PATH=/opt/dateline/bin:$PATH XDG_CACHE_HOME=/cache NUMBA_CACHE_DIR=/cache/numba DATELINE_HOST=0.0.0.0
# The gazetteer and the kernels are compiled now, so that a container need not do it at every start.
RUN python -c "from dateline.server.runtime.warming import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["dateline", "serve", "--data", "/data"]
