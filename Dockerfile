# Any image with glibc, libstdc++ and Python 3.11 or later as `python3`. Not Alpine: google-re2 has no wheels for musl.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
# For the compiled loops. On a base with no apt and no compiler, they run as Python.
RUN if command -v apt-get; then apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev; fi
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY tools/build_loops.py tools/
COPY federator federator
RUN python3 -m venv /opt/federator \
    && /opt/federator/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt . \
    && /opt/federator/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
COPY --from=build /opt/federator /opt/federator
COPY deploy/federator/image.yml /etc/federator/federator.yml
# For --web-config, with tokens mounted in /etc/federator/tokens. The image itself has none.
COPY examples/access/web.yml /etc/federator/web.yml
RUN mkdir /data /etc/federator/targets && chown 9470:9470 /data
ENV PATH=/opt/federator/bin:$PATH
# A number, so that Kubernetes can tell that it is not root.
USER 9470:9470
# A base that lacks a library then fails the build, and not the first run.
RUN federator --version && federator check /etc/federator/federator.yml
# From here, the default --data-dir is the volume.
WORKDIR /
VOLUME /data
EXPOSE 9470
# Not urllib, which would send the check through any HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s CMD ["python3", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1:9470'); c.request('GET', '/-/healthy'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["federator"]
# This asks for no credentials, so that a container which has no tokens still starts. docs/guides/operations.md adds them.
CMD ["run", "--config=/etc/federator/federator.yml", "--listen=:9470"]
