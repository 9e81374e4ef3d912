import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app


@click.command("graduate")
@click.argument("entry", metavar="ID")
@click.option("--ask", is_flag=True, help="Route the action to approval instead of denying it.")
@pass_app
def command(app: App, entry: str, ask: bool) -> None:
    """Propose to enforce a rule that keeps being broken.

    ID is an active rule, or a candidate for an action that is rejected again and again. Once the
    proposal is merged, `render` offers the rule as a guardrail that needs no model.

    A guardrail reads only the rule's `match`, so the proposal has a text that is made from it.

    \b
    Examples:
      prefpolicy graduate no-send-email
      prefpolicy graduate no-refund --ask
    """
    from prefpolicy.actions.graduate import graduate
    from prefpolicy.outputs.guardrails.render import GUARDRAIL_FORMATS, fit, refusals
    from prefpolicy.proposals.plan.proposal import PREFIX

    proposed, before, rule = graduate(app.workspace(), entry, ask=ask)
    how = "Enforce by asking" if ask else "Enforce"
    terminal.echo(f"Proposed on {PREFIX}{proposed}\n  {how}: {rule.sentence}\n")
    if rule.text != before.text:
        terminal.echo(
            f'That is all that the guardrail knows, so it replaces the text "{before.text}"\n'
            "If you meant something else, change `match` in the rule's file and graduate again.\n"
        )
    refused = refusals(rule)
    rows = [(name, refused.get(name) or fit(rule, name)) for name in GUARDRAIL_FORMATS]
    terminal.table(("Format", "Guardrail"), rows)
    usable = next(name for name in GUARDRAIL_FORMATS if name not in refused)
    terminal.hint(f"`prefpolicy accept {proposed}`, then `prefpolicy render --format {usable}`.")
