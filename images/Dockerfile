# dagpod's three images, as the targets `operator`, `python` and `bash`. Build from the repository's root.
# Each ends with the same small layer of dagpod's own code, so a source change rebuilds only that.
ARG BASE=docker.io/library/python:3.14-slim

FROM ${BASE} AS task-libraries
ENV PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1
# The base has no bytecode and a Pod cannot keep any, so every task would compile the standard library anew.
RUN python -m compileall -q -j 0 "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
 && groupadd --gid 50000 dagpod && useradd --uid 50000 --gid 50000 --no-log-init --home-dir /tmp --no-create-home dagpod
COPY requirements/task.txt /usr/share/dagpod/
RUN pip install --quiet --no-cache-dir --no-deps --requirement /usr/share/dagpod/task.txt

FROM task-libraries AS operator-libraries
COPY requirements/operator.txt /usr/share/dagpod/
RUN pip install --quiet --no-cache-dir --no-deps --requirement /usr/share/dagpod/operator.txt

FROM task-libraries AS git
RUN apt-get update -qq && apt-get install -yqq --no-install-recommends git openssh-client >/dev/null \
 && rm -rf /var/lib/apt/lists/*

FROM task-libraries AS package
RUN pip install --quiet --no-cache-dir hatchling
COPY . /source
RUN pip install --quiet --no-cache-dir --no-deps --no-index --no-build-isolation --no-warn-script-location --root /package /source

FROM operator-libraries AS operator
COPY --from=package /package /
USER 50000:50000
CMD ["python", "-m", "dagpod.kube"]

FROM git AS python
COPY --from=package /package /
# So that an image made FROM this one needs only `RUN dagpod pip install`. Owning the folders is enough to replace a package.
RUN folder() { python -c "import sysconfig; print(sysconfig.get_path('$1'))"; } \
 && find "$(folder purelib)" "$(folder scripts)" -type d -exec chown 50000 {} + && chown 50000 "$(folder data)"
ENV UV_NO_CACHE=1
USER 50000:50000

FROM task-libraries AS bash
COPY --from=package /package /
USER 50000:50000
