      # A cache cannot be changed, so a run that has downloaded a model saves a new one.
      - name: Name the models
        id: models
        if: always()
        run: |
          files=$(find ~/.cache/huggingface/hub -path '*/snapshots/*' ! -type d 2>/dev/null | sort)
          if [ -n "$files" ]; then
            echo "key=prefpolicy-models-$(echo "$files" | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
          fi

      - name: Save the models
        if: always() && steps.models.outputs.key && steps.models.outputs.key != steps.restored.outputs.cache-matched-key
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.models.outputs.key }}
