FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.lock /source \
    && rm -r /source \
    && useradd --create-home offball
USER offball
WORKDIR /home/offball
ENV NUMBA_CACHE_DIR=/home/offball/.numba
# Compile the kernels now, so that containers start quickly.
RUN python -m services.warm_up
EXPOSE 8000
ENTRYPOINT ["offball"]
CMD ["api", "--host", "0.0.0.0"]
