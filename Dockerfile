# Untested: no Docker engine was at hand.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION=$VERSION && go run ./packaging/notices > THIRD-PARTY-NOTICES.txt

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libstdc++6 && rm -rf /var/lib/apt/lists/* \
    && useradd --system --user-group --groups adm --home-dir /var/lib/earshot earshot \
    && install -d -m 0700 -o earshot -g earshot /var/lib/earshot
COPY --from=build /src/bin/earshot /usr/bin/
COPY --from=build /src/THIRD-PARTY-NOTICES.txt /usr/share/doc/earshot/
COPY packaging/earshot.yaml /etc/earshot/
USER earshot
WORKDIR /var/lib/earshot
VOLUME /var/lib/earshot
ENTRYPOINT ["earshot"]
CMD ["run", "-c", "/etc/earshot/earshot.yaml"]
