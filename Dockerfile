FROM python:3.14-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir . && useradd --create-home --uid 10001 lvq

USER 10001
WORKDIR /home/lvq

# Inside a container the server must listen on every interface; publish its port on 127.0.0.1.
# Without a named address, Streamlit would ask an outside host for the machine's own.
ENV STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_BROWSER_SERVER_ADDRESS=localhost

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD ["lvq", "app", "--port", "8501", "--no-browser"]
