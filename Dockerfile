# An image of nothing but the binary that make dist built:
#
#   make dist && docker build -t remit .

FROM scratch AS folders
WORKDIR /empty

FROM scratch
# BuildKit sets this. The older builder does not, and takes --build-arg.
ARG TARGETARCH
COPY dist/linux-${TARGETARCH:-amd64}/remit /usr/local/bin/remit
COPY --from=folders --chown=65532:65532 /empty /data
COPY --from=folders --chown=65532:65532 /empty /tmp
USER 65532:65532
ENV PATH=/usr/local/bin REMIT_DATA=/data REMIT_LISTEN=:8420 REMIT_METRICS_LISTEN=127.0.0.1:9420 REMIT_LOG_FORMAT=json
VOLUME /data
EXPOSE 8420
HEALTHCHECK --interval=10s --start-period=2m CMD ["remit", "health", "http://127.0.0.1:9420"]
ENTRYPOINT ["remit"]
CMD ["serve"]
