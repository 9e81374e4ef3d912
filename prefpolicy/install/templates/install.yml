      - name: Set up Python
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"

      - name: Install prefpolicy
        env:
          PREFPOLICY_SOURCE: %SOURCE%
        run: |
          if [ -z "$PREFPOLICY_SOURCE" ]; then
            echo "::error::The variable PREFPOLICY_SOURCE is not set, or this is a fork's pull" \
              "request, which gets no variables. To write the source into the workflows, run:" \
              "prefpolicy init --source git+https://HOST/OWNER/prefpolicy@COMMIT"
            exit 1
          fi
          pip install "prefpolicy[semantic] @ $PREFPOLICY_SOURCE"
