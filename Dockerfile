FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN scripts/release "$VERSION" && mv dist/tarn-*/ /release

FROM debian:bookworm-slim
# PostgreSQL is for the private database, and for tarn backup.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates postgresql tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home tarn \
    && install -d -o tarn -m 700 /var/lib/tarn
COPY --from=build /release/tarn /usr/local/bin/
COPY --from=build /release/LICENSE /release/THIRD_PARTY_NOTICES /usr/share/doc/tarn/
USER 10001
# The server refuses this address until it is given a certificate, or a proxy to trust.
ENV TARN_DATA_DIR=/var/lib/tarn TARN_LISTEN=0.0.0.0:8080
VOLUME /var/lib/tarn
EXPOSE 8080
ENTRYPOINT ["tarn"]
CMD ["serve"]
