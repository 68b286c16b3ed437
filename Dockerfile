FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /carbide ./cmd/carbide

# Python is here for `carbide submit` and for Python functions.
FROM python:3.15-slim
RUN pip install --no-cache-dir pyspark-client && useradd --create-home carbide
COPY --from=build /carbide /usr/local/bin/carbide
USER carbide
WORKDIR /home/carbide
ENTRYPOINT ["carbide"]
